// Package objects reads and writes what a cluster needs beside jobs. Each kind is a Store.
package objects
