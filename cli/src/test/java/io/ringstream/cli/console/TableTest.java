package io.ringstream.cli.console;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.PrintWriter;
import java.io.StringWriter;
import org.junit.jupiter.api.Test;

class TableTest {
    @Test
    void alignsColumnsAndKeepsEachRowOnOneLine() {
        StringWriter text = new StringWriter();
        new Table("node", "keys", "state")
                .alignRight(1)
                .addRow("a\nb", 7, "up")
                .addRow("longer", 123456, "")
                .print(new PrintWriter(text));
        assertEquals("node      keys  state\na b          7  up\nlonger  123456\n", text.toString());
    }

    @Test
    void wideAndCombiningCharactersKeepColumnsAligned() {
        StringWriter text = new StringWriter();
        new Table("name", "n")
                .addRow("注文", 1)
                .addRow("😀", 2)
                .addRow("cafe\u0301", 3)
                .print(new PrintWriter(text));
        assertEquals("name  n\n注文  1\n😀    2\ncafe\u0301  3\n", text.toString());
    }
}
