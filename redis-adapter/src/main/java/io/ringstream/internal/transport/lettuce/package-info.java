/** The transport and the event loop on Lettuce and Netty. A client's one I/O thread is also the protocol's thread. */
@NullMarked
package io.ringstream.internal.transport.lettuce;

import org.jspecify.annotations.NullMarked;
