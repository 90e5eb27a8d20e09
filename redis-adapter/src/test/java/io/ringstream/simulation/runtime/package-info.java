/** Virtual time, the event loop and the network: the simulated implementations of EventLoop and RedisTransport. */
package io.ringstream.simulation.runtime;
