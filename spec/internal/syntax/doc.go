// Package syntax turns a file's bytes into an HCL syntax tree, within limits, and
// explains what a file is when it is not HCL2.
package syntax
