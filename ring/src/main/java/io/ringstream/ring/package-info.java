/** Maps keys and partitions to nodes. This package performs no I/O, starts no threads and reads no clock. */
@NullMarked
package io.ringstream.ring;

import org.jspecify.annotations.NullMarked;
