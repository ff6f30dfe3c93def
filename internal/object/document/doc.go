// Package document reads and writes the small files of the nomad CLI, which are JSON or the
// first version of HCL. There a key may be quoted, letter case does not matter, and a block
// is the same as a map.
package document
