// Package template turns Go templates with the delimiters [[ ]] into jobs. The
// packages pack and levant add what is particular to each tool.
//
// A template gets what a jobspec gets and no more: its variables, the files of the
// repository, and a budget. Its random and clock values have stand-ins, from which
// the loader learns which parts of a job they reach.
package template
