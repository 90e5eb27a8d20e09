/** Reads a range of stored records on the caller's thread, merged over the partitions by time and in bounded memory. */
@NullMarked
package io.ringstream.internal.scan;

import org.jspecify.annotations.NullMarked;
