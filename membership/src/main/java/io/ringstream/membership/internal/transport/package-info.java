/** Encrypted, unidirectional TCP connections between agents. The agent's event loop owns them. */
@NullMarked
package io.ringstream.membership.internal.transport;

import org.jspecify.annotations.NullMarked;
