/** Measures key lookup and partition table construction with JMH, and key movement when a node joins. */
@NullMarked
package io.ringstream.benchmarks.ring;

import org.jspecify.annotations.NullMarked;
