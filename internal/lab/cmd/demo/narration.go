package main

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"strings"

	"golang.org/x/term"
)

func say(text string) {
	if term.IsTerminal(int(os.Stdout.Fd())) && os.Getenv("NO_COLOR") == "" {
		text = "\x1b[1;36m" + text + "\x1b[0m"
	}
	fmt.Printf("\n%s\n", text)
}

// confirm asks a question whose default answer is yes.
func confirm(ctx context.Context, question string) bool {
	fmt.Printf("\n%s [Y/n] ", question)
	answer := make(chan bool, 1)
	go func() {
		line, err := bufio.NewReader(os.Stdin).ReadString('\n')
		answer <- err == nil && !strings.HasPrefix(strings.ToLower(strings.TrimSpace(line)), "n")
	}()
	select {
	case yes := <-answer:
		return yes
	case <-ctx.Done():
		return false
	}
}
