"""Fails if any text of a `tmux capture-pane -e` is hard to read on a white or a black terminal."""

import re
import sys

Color = tuple[int, int, int]

# xterm's own.
BASIC: list[Color] = [
    (0, 0, 0), (205, 0, 0), (0, 205, 0), (205, 205, 0),
    (0, 0, 238), (205, 0, 205), (0, 205, 205), (229, 229, 229),
]
LEAST_CONTRAST = 2.5


def palette(number: int) -> Color:
    if number < 16:
        return BASIC[number % 8]
    if number >= 232:
        grey = 8 + 10 * (number - 232)
        return (grey, grey, grey)
    red, green, blue = (
        55 + 40 * level if level else 0
        for level in ((number - 16) // 36, (number - 16) // 6 % 6, (number - 16) % 6)
    )
    return (red, green, blue)


def luminance(color: Color) -> float:
    return sum(w * float((c / 255) ** 2.2) for w, c in zip((0.2126, 0.7152, 0.0722), color))


def apply(codes: list[int], colors: dict[int, Color]) -> None:
    """`colors` has the foreground under 3 and the background under 4, where they are set."""
    while codes:
        layer, code = divmod(codes.pop(0), 10)
        if (layer, code) == (0, 0):
            colors.clear()
        elif layer in (3, 4) and code == 9:
            colors.pop(layer, None)
        elif layer in (3, 4) and code == 8:
            colors[layer] = palette(codes[1])
            del codes[:2]
        elif layer in (3, 4):
            colors[layer] = BASIC[code]


def main() -> None:
    colors: dict[int, Color] = {}
    colored = False
    with open(sys.argv[1], encoding="utf-8") as capture:
        pieces = re.findall(r"\x1b\[([0-9;]*)m|([^\x1b]+)", capture.read())
    for codes, text in pieces:
        if not text:
            apply([int(code or 0) for code in codes.split(";")], colors)
        colored |= bool(colors)
        for ink, paper in ((BASIC[0], (255, 255, 255)), (BASIC[7], BASIC[0])):
            dark, light = sorted(map(luminance, (colors.get(3, ink), colors.get(4, paper))))
            if text.strip() and (light + 0.05) / (dark + 0.05) < LEAST_CONTRAST:
                sys.exit(f"hard to read on {paper}: {text!r} in {colors}")
    if not colored:
        sys.exit("the screen has no colours")


if __name__ == "__main__":
    main()
