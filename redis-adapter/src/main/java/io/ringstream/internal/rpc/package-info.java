/**
 * Typed calls of the Lua scripts, each in an {@code XxxRpc} class. {@code NodeClient} sends them and records each node's health,
 * {@code RequestBatcher} combines requests into few calls, and {@code RedisKeys} builds the key names.
 */
@NullMarked
package io.ringstream.internal.rpc;

import org.jspecify.annotations.NullMarked;
