// Prints each entry point's names, once `require` and `import` agree on it and all agree on the error classes.
const assert = require('node:assert/strict');

async function main(specifiers) {
  const names = {};
  const root = require('cuecard');
  for (const specifier of specifiers) {
    const exported = require(specifier);
    names[specifier] = Object.keys(exported).sort();
    for (const [name, value] of Object.entries(await import(specifier))) {
      assert.equal(exported[name], value);
      if (!(value?.prototype instanceof Error)) continue;
      assert.ok(value === root.CuecardError || value.prototype instanceof root.CuecardError, name);
      assert.equal(value, root[name] ?? value);
    }
  }
  console.log(JSON.stringify(names));
}

main(process.argv.slice(2));
