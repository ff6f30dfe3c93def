// Package health says whether an allocation is alive, up and healthy. Nothing else reads an
// allocation's status, because that is wrong in both directions: Nomad calls it running while
// any task runs, a log shipper included, and failed while other tasks still shut down.
package health
