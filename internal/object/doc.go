// Package object is about what a cluster needs beside jobs: namespaces, node pools, ACL
// policies, Variables and volumes. It and the packages below it, one for each kind's files
// and fields, are pure: they make no request and read no clock.
package object
