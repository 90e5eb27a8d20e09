/** Metrics and tracing with Micrometer. No class in this package is loaded unless the application enables them. */
@NullMarked
package io.ringstream.internal.telemetry;

import org.jspecify.annotations.NullMarked;
