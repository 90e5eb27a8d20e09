/** Measures the overhead of the Spring Boot starter and its metrics. */
@NullMarked
package io.ringstream.benchmarks.spring;

import org.jspecify.annotations.NullMarked;
