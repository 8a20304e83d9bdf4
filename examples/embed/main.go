// Command embed starts a JVM inside a Go program, and has Java's BigInteger parse each argument and
// find the next prime. It uses the JDK at JAVA_HOME or on PATH.
//
//	go run ./examples/embed 1000000000000000000000
package main

import (
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/goagent/goagent/jni"
)

func main() {
	log.SetFlags(0)
	vm, err := jni.CreateVM("", "-Xmx64m", "-Xrs")
	if err != nil {
		log.Fatal(err)
	}
	err = vm.Attach(jni.AttachOptions{Name: "main"}, func(env jni.Env) error {
		for _, number := range os.Args[1:] {
			// The frame frees the references that each turn makes.
			if err := env.WithLocalFrame(8, func() error { return printNextPrime(env, number) }); err != nil {
				return err
			}
		}
		return nil
	})
	if err := errors.Join(err, vm.Destroy()); err != nil {
		log.Fatal(err)
	}
}

func printNextPrime(env jni.Env, number string) error {
	class, err := env.FindClass("java.math.BigInteger")
	if err != nil {
		return err
	}
	parse, err1 := env.GetMethodID(class, "<init>", "(Ljava/lang/String;)V")
	nextPrime, err2 := env.GetMethodID(class, "nextProbablePrime", "()Ljava/math/BigInteger;")
	toString, err3 := env.GetMethodID(class, "toString", "()Ljava/lang/String;")
	text, err4 := env.NewString(number)
	if err := errors.Join(err1, err2, err3, err4); err != nil {
		return err
	}

	start, err := env.NewObject(class, parse, jni.Ref(text))
	if errors.Is(err, jni.ExceptionClass("java.lang.NumberFormatException")) {
		return fmt.Errorf("%q is not a whole number: %w", number, err)
	} else if err != nil {
		return err
	}
	prime, err := jni.Call[jni.Object](env, start, nextPrime)
	if err != nil {
		return err
	}
	if text, err = jni.Call[jni.String](env, prime, toString); err != nil {
		return err
	}
	digits, err := env.GoString(text)
	if err == nil {
		fmt.Println(digits)
	}
	return err
}
