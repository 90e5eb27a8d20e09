/**
 * Fault-injection tools for tests: {@link RedisServer} and {@link RedisServers} run local servers, {@link FaultNetwork}
 * injects network faults, and {@link Ledger} verifies the deliveries. This package depends on no other Ringstream
 * module, so all of them can use it.
 */
@NullMarked
package io.ringstream.testkit;

import org.jspecify.annotations.NullMarked;
