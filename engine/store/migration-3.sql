-- No table changes. Runs may now be INCOMPLETE and steps unchecked, which an older tidegate could not read.
SELECT 1;
