// Package cli is jobctl's command line. Each command reads its flags, makes one
// call to a lower layer and hands the result to package report.
package cli
