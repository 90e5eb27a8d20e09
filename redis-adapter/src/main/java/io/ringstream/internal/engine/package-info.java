/** Wires the protocol's components together on a given event loop and transport, and reports their health and events. */
@NullMarked
package io.ringstream.internal.engine;

import org.jspecify.annotations.NullMarked;
