import fc from 'fast-check';
import { List } from '../../src/base/List';

it('a List behaves as a Set does in which a member that is added again goes last', () => {
  const step = fc.tuple(fc.constantFrom('push', 'delete'), fc.nat(4));
  const property = fc.property(fc.array(step, { size: 'medium' }), (steps) => {
    const members = Array.from({ length: 5 }, (_, id) => ({ id }));
    const list = new List();
    const set = new Set();
    for (const [action, id] of steps) {
      list[action](members[id]);
      set.delete(id);
      if (action === 'push') set.add(id);
      const listed = [];
      for (let member = list.first; member; member = member.next) listed.push(member.id);
      expect(listed).toEqual([...set]);
      expect(members.map((member) => list.has(member))).toEqual(
        members.map(({ id }) => set.has(id)),
      );
    }
  });
  fc.assert(property, { seed: 1, numRuns: 100 });
});
