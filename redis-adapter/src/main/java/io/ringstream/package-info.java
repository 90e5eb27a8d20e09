/**
 * A keyed, replicated stream on many ordinary Redis servers. The entry point is {@link io.ringstream.Ringstream}.
 *
 * <p>No parameter or result in this package is null unless it is annotated with {@code @Nullable}.
 *
 * <p>A method that sends requests to the nodes blocks until they complete, unless it returns a future. Besides the
 * reasons that it documents, it can throw a {@link io.ringstream.RingstreamException} with one of these:
 *
 * <ul>
 *   <li>{@code UNREACHABLE}, {@code NO_MAJORITY} or {@code DENIED} if the required nodes are unavailable or reject the
 *       credentials;
 *   <li>{@code CLOSED} if the client is closed;
 *   <li>{@code INTERRUPTED} if the calling thread is interrupted, in which case the operation may still take effect;
 *   <li>{@code INTERNAL} if the client itself fails.
 * </ul>
 */
@NullMarked
package io.ringstream;

import org.jspecify.annotations.NullMarked;
