/**
 * Encodes records as Redis stream entries, and decodes them. Other packages see a batch only in its packed form, which is
 * the protobuf message {@code Batch}; an {@link io.ringstream.internal.record.EntryFormat} converts between that and a
 * stream's entries. The message is written and read by hand, because this is the path of every record.
 */
@NullMarked
package io.ringstream.internal.record;

import org.jspecify.annotations.NullMarked;
