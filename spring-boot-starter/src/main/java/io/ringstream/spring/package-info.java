/**
 * Spring Boot integration: a client configured by {@code ringstream.*} properties, annotated listeners, health and
 * metrics.
 */
@NullMarked
package io.ringstream.spring;

import org.jspecify.annotations.NullMarked;
