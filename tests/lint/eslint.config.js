const js = require("@eslint/js");

module.exports = [
    js.configs.recommended,
    {
        languageOptions: {sourceType: "script", globals: {document: "readonly"}},
        rules: {
            eqeqeq: "error",
            // Names are untrusted, so nothing may be parsed as HTML.
            "no-restricted-properties": ["error", {property: "innerHTML"}, {property: "outerHTML"},
                {property: "insertAdjacentHTML"}],
        },
    },
];
