package exporter

import (
	"strings"
	"unicode"
)

// cleanText replaces invalid UTF-8, and control characters other than newline and tab, with U+FFFD.
// What is left, every format can escape. Clean text is returned as it is, without a copy.
func cleanText(text string) string {
	for i := range len(text) {
		if text[i] < ' ' || text[i] > '~' {
			return strings.Map(cleanRune, text)
		}
	}
	return text
}

func cleanRune(r rune) rune {
	if unicode.IsControl(r) && r != '\n' && r != '\t' {
		return unicode.ReplacementChar
	}
	return r
}
