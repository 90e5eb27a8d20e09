/**
 * Timeouts, and their adaptation to local pauses and cluster load. Throughout the module, {@code now} and names that
 * end in {@code At}, {@code Since} or {@code Until} are milliseconds on the agent's monotonic clock.
 */
@NullMarked
package io.ringstream.membership.internal.timing;

import org.jspecify.annotations.NullMarked;
