//go:build !ledger

package abi

func note(string, int) {}
