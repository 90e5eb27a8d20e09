/** The guarantees as invariant checkers. They observe every node and agent, and fail a run at the first violation. */
package io.ringstream.simulation.invariants;
