// Package printable makes text from jobs, task events and logs safe to write
// to a terminal, by spelling out whatever a terminal would act on.
package printable
