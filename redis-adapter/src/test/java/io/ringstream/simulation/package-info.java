/** Runs the real protocol and the real Lua scripts under seeded faults, on one thread. See docs/simulation.md. */
package io.ringstream.simulation;
