/** Ringstream with no framework. */
@NullMarked
package example.plain;

import org.jspecify.annotations.NullMarked;
