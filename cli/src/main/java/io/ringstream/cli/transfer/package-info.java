/** The {@code import} and {@code export} commands. */
@NullMarked
package io.ringstream.cli.transfer;

import org.jspecify.annotations.NullMarked;
