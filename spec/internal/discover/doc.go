// Package discover finds the files of a project that may be jobspecs, and tells
// jobspecs from the other HCL that lives beside them.
package discover
