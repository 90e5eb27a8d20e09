/**
 * Mutation tests: each breaks one rule in a separately loaded copy of the code, to show that the checkers detect it.
 */
package io.ringstream.simulation.mutation;
