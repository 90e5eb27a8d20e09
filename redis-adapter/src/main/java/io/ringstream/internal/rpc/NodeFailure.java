package io.ringstream.internal.rpc;

import io.ringstream.RingstreamException;

/**
 * Why a node cannot be used.
 *
 * @param cause the most recent failure of a call to the node
 * @param sinceMillis the time of the first of its consecutive failures, by the event loop's clock
 */
public record NodeFailure(RingstreamException cause, long sinceMillis) {}
