// Package record declares what jobctl remembers about one job. Package ledger stores it.
package record
