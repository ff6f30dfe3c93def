// Package nomad makes jobctl's requests to a cluster: it connects, retries what
// is safe to retry, and knows how server versions differ.
package nomad
