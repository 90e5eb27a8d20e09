/** The event loop, whose single thread owns all protocol state, and the tasks, futures and failure reports that run on it. */
@NullMarked
package io.ringstream.internal.concurrent;

import org.jspecify.annotations.NullMarked;
