/** Failure detection for endpoints. This package uses no I/O, threads or clocks. */
@NullMarked
package io.ringstream.membership.internal.healthcheck;

import org.jspecify.annotations.NullMarked;
