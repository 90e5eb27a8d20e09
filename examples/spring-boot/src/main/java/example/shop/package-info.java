/** Ringstream in a Spring Boot application. */
@NullMarked
package example.shop;

import org.jspecify.annotations.NullMarked;
