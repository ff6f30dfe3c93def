// Package decide is the engine's one decision: from an observed job, a goal and what
// the run has done so far, to the next step and its reason. It reads no clock and
// calls nothing. Package diff shows its first step as the plan, and package rollout
// carries its steps out.
package decide
