// Package importer stands for a package of a program that imports tui.
package importer

import (
	"os"

	_ "github.com/charmbracelet/bubbletea" // so that this one initialises after it, and before tui
)

var TermAtInit = os.Getenv("TERM")
