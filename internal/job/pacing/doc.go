// Package pacing holds a system job to its max_parallel and stagger. A strictly paced rollout
// registers temporary jobs, each carrying its stage, and ends with the new spec or the old
// one. This package says which move comes next; package decide keeps the record.
package pacing
