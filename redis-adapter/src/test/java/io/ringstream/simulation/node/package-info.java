/** An in-memory node that runs the real scripts on the Redis commands that they use, and its contract tests. */
package io.ringstream.simulation.node;
