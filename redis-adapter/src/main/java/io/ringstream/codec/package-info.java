/**
 * Codecs that depend on another library. Each is a separate class, so an application needs only the libraries of the
 * codecs that it uses.
 */
@NullMarked
package io.ringstream.codec;

import org.jspecify.annotations.NullMarked;
