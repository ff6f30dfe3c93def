// Package consul reads the checks that Nomad has registered in Consul.
package consul
