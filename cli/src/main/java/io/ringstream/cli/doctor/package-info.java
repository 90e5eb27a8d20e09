/** The {@code doctor} command, which prints the results of the library's diagnostics. */
@NullMarked
package io.ringstream.cli.doctor;

import org.jspecify.annotations.NullMarked;
