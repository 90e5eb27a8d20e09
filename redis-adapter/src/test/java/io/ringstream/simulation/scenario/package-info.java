/** Seeded and scripted runs: applications on the real engine, an operator client, faults, and the liveness checks. */
package io.ringstream.simulation.scenario;
