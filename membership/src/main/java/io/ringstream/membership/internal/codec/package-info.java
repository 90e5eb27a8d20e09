/** Decoding and validation of messages and addresses, and their size limits. */
@NullMarked
package io.ringstream.membership.internal.codec;

import org.jspecify.annotations.NullMarked;
