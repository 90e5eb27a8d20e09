/**
 * Measures the impact of faults, resizing and deployments on an application, with default settings, real servers and
 * the public API.
 */
@NullMarked
package io.ringstream.benchmarks.failover;

import org.jspecify.annotations.NullMarked;
